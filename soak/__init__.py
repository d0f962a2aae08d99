"""The soak test: concurrent threads on the installed product, under random fault injection.

`runner` executes a `config`. `processes` and `disk` inject faults. Each `driver` operates one
thread through a `connection`, and `model` scripts the replies. Everything sent has a unique tag
(`tags`), from which `checker`, `workspace` and `memory` derive the `faults`.
"""
