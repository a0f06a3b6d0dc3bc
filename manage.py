#!/usr/bin/env python
from markovsite.command import main

if __name__ == "__main__":
    main()
