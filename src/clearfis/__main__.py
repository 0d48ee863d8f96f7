from clearfis.cli import main

main()
