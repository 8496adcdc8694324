from sbl_ledger.cli.main import main

main()
