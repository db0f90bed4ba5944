"""`python -m marginlab`"""

from marginlab.cli import main

main()
