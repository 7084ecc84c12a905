#!/usr/bin/env python3
import sys

lines = 0
for lines, line in enumerate(sys.stdin.buffer, 1):
    for word in line.split():
        sys.stdout.buffer.write(word + b"\t1\n")
print(f"reporter:counter:words,lines,{lines}", file=sys.stderr)
