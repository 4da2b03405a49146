from duwang_app.cli import main

main()
