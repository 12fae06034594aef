from webmcp_sdk._toolkit.cli import main

main()
