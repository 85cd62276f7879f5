"""From a Python kernel to a stream of instructions: staging, the IR, lowering and code generation."""
