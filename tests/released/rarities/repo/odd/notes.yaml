title: no manifest
