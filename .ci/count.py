"""Prints how many cases of a JUnit report ran, and how many of them failed."""

import sys
from xml.etree import ElementTree


def total(report: str, *counters: str) -> int:
    suites = ElementTree.parse(report).iter("testsuite")
    return sum(int(suite.attrib[counter]) for suite in suites for counter in counters)


print(total(sys.argv[1], "tests") - total(sys.argv[1], "skipped"), total(sys.argv[1], "failures", "errors"))
