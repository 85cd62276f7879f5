"""The ways to run a submission's code: in this process, in a child, in the sandbox, or by the vendor."""
