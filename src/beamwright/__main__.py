from beamwright.cli import main

main()
