# PostgreSQL for the ledger and Neo4j for the graph (docs/keeping.md). Set the four passwords first.
services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sbl_owner
      POSTGRES_DB: ledger
      POSTGRES_PASSWORD: ${SBL_OWNER_PASSWORD:?set SBL_OWNER_PASSWORD}
      SBL_WRITER_PASSWORD: ${SBL_WRITER_PASSWORD:?set SBL_WRITER_PASSWORD}
      SBL_READER_PASSWORD: ${SBL_READER_PASSWORD:?set SBL_READER_PASSWORD}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - ledger:/var/lib/postgresql/data
      - ./deploy/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD, of 8 characters or more}
      NEO4J_dbms_usage__report_enabled: "false"
    ports:
      - 127.0.0.1:7687:7687
      - 127.0.0.1:7474:7474
    volumes:
      - graph:/data
volumes:
  ledger:
  graph:
