# A Neo4j for `sbl-ledger --graph bolt://127.0.0.1:7687`. Set NEO4J_PASSWORD (8 characters or more) first.
services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD}
      NEO4J_dbms_usage__report_enabled: "false"
    ports:
      - 127.0.0.1:7687:7687
      - 127.0.0.1:7474:7474
    volumes:
      - graph:/data
volumes:
  graph:
