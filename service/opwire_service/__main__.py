from opwire_service.cli import main

main()
