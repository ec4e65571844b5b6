from jaxsemi.cli.main import main

main()
