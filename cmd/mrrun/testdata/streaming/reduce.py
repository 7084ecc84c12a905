#!/usr/bin/env python3
import itertools
import sys

pairs = (line.split(b"\t") for line in sys.stdin.buffer)
for word, group in itertools.groupby(pairs, lambda pair: pair[0]):
    sys.stdout.buffer.write(b"%s\t%d\n" % (word, sum(int(count) for _, count in group)))
