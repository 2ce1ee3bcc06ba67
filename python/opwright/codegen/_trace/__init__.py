"""From a shape rule in Python to a small typed program, which can be run or written as C++.

The tracer walks the rule's syntax tree with symbolic values. It follows both arms of a branch and
enters a loop once, so the program keeps the rule's structure and holds for every rank.

| Module | Job |
| --- | --- |
| `program` | Types, expressions and statements |
| `primitives` | What each operation means, in Python and in C++ |
| `values`, `functions` | Typing Python's operators and built-in functions |
| `scope`, `expressions`, `loops`, `statements` | The walk |
| `rule` | From a declared op to its program |
| `dtypes` | The part of a program that gives the dtypes, which GE asks for without shapes |
| `running`, `cpp` | Running a program as its C++ would, and writing that C++ |
"""
