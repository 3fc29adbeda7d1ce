from cribmt.cli.main import program

program()
