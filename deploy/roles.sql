-- Two roles for a ledger's database. Run it with psql, as the role that will make the ledger, before `init`.
\getenv writer_password SBL_WRITER_PASSWORD
\getenv reader_password SBL_READER_PASSWORD
CREATE ROLE sbl_writer LOGIN PASSWORD :'writer_password';
CREATE ROLE sbl_reader LOGIN PASSWORD :'reader_password';
ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO sbl_writer, sbl_reader;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO sbl_writer, sbl_reader;
ALTER DEFAULT PRIVILEGES GRANT INSERT ON TABLES TO sbl_writer;
