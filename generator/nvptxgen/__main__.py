import sys

from nvptxgen.cli.main import main

sys.exit(main())
