from ctg_tasks.cli import main

main()
