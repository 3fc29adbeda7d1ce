from cribmt.cli.main import main

main()
