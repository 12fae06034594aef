from webmcp_sdk._cli import main

main()
