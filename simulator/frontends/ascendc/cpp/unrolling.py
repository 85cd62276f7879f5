"""Finds what the vendor's compiler works out itself, once it has unrolled the short loops of a function.

It reads unoptimised LLVM code, in which each variable is loaded and stored.
"""

import re
from collections import Counter, defaultdict

NAME = r'(?:[-\w.$]+|"[^"]*")'
VALUE = re.compile(rf"%(?!struct\.|class\.|union\.|\"){NAME}")
LOOP_HEAD = re.compile(rf"label %({NAME})(?=[^\n]*!llvm\.loop)")
_MOST_ROUNDS = 16
_RESULT = re.compile(rf"^  (%{NAME}) = (\w+) (.*)", re.MULTILINE)
_STORE = re.compile(rf"^  store i\d+ (\S+), ptr (%{NAME}),", re.MULTILINE)
_TEST = re.compile(
    rf"^({NAME}):.*\n  \S+ = load i\d+, ptr (%{NAME}),.*\n(?:  \S+ = [sz]ext .*\n)?"
    r"  \S+ = icmp [su]?(\w+) i\d+ \S+, (-?\d+)\b.*\n  br i1 ",
    re.MULTILINE,
)
_STEP = re.compile(rf"(?:\w+ )*i\d+ (%{NAME}), (-?\d+)\b")
_STEPS = {
    **{"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "shl": int.__lshift__},
    **dict.fromkeys(("lshr", "ashr"), int.__rshift__),
    **dict.fromkeys(("udiv", "sdiv"), int.__floordiv__),
}
_TESTS = {"lt": int.__lt__, "le": int.__le__, "gt": int.__gt__, "ge": int.__ge__, "ne": int.__ne__}
_NOT_FOLDED = frozenset({"alloca", "load", "call", "invoke", "phi", "landingpad"})


def folded_values(body: str) -> set[str]:
    """Returns the values that follow from constants and from the counters of unrolled loops."""
    results = {name: (operation, rest) for name, operation, rest in _RESULT.findall(body)}
    loaded = {
        name: found[0]
        for name, (operation, rest) in results.items()
        if operation == "load" and "volatile " not in rest and (found := VALUE.findall(rest))
    }
    stored: dict[str, list[str]] = defaultdict(list)
    for value, variable in _STORE.findall(body):
        stored[variable].append(value)
    # A variable whose address is used in another way may change unseen.
    mentions, loads = Counter(VALUE.findall(body)), Counter(loaded.values())
    variables = {name for name, (operation, _) in results.items() if operation == "alloca"}
    stored = {
        name: values
        for name, values in stored.items()
        if name in variables and mentions[name] == 1 + loads[name] + len(values)
    }
    heads, counters = set(LOOP_HEAD.findall(body)), set()
    for head, variable, test, bound in _TEST.findall(body):
        if head in heads and len(stored.get(variable, ())) == 2:
            first, following = stored[variable]
            operation, rest = results.get(following, ("", ""))
            step = _STEP.match(rest)
            if step and loaded.get(step[1]) == variable and _is_short(first, operation, step[2], test, bound):
                counters.add(variable)
    folded: set[str] = set()
    for name, (operation, rest) in results.items():
        if name in loaded:
            values = stored.get(loaded[name], [])
            is_folded = loaded[name] in counters or (
                len(values) == 1 and (values[0] in folded or not values[0].startswith("%"))
            )
        else:  # An element of a local array with such an index is a register.
            operands = set(VALUE.findall(rest)) - (variables if operation == "getelementptr" else set())
            is_folded = operation not in _NOT_FOLDED and operands <= folded
        if is_folded:
            folded.add(name)
    return folded


def _is_short(first: str, operation: str, step: str, test: str, bound: str) -> bool:
    if not (first.lstrip("-").isdigit() and operation in _STEPS and test in _TESTS):
        return False
    if operation not in ("add", "sub") and not 0 < int(step) < 64:
        return False
    counter = int(first)
    for _ in range(_MOST_ROUNDS):
        counter = _STEPS[operation](counter, int(step))
        if not _TESTS[test](counter, int(bound)):
            return True
    return False
