import json, sys
print('{"hello": {}}', flush=True)
for line in sys.stdin:
    turns = json.loads(line)["turns"]
    print(json.dumps({"choices": [0] * len(turns)}), flush=True)
