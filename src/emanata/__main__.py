from emanata.cli import main

main(prog_name="emanata")
