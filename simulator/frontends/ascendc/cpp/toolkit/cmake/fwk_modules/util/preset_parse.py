"""Prints the variables of a CMake presets file as options. An operator project's `build.sh` calls this."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    path = Path(sys.argv[1])
    for preset in json.loads(path.read_text(encoding="utf-8-sig"))["configurePresets"][:1]:
        for name, value in preset.get("cacheVariables", {}).items():
            text = str(value["value"] if isinstance(value, dict) else value)
            print(f"-D{name}={text.replace('${sourceDir}', str(path.absolute().parent))}", end=" ")
