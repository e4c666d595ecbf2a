"""Run in an empty network namespace, it serves a class there, and a student joins from a second one by a cable."""

import http.client
import json
import subprocess
import sys

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def claim(code):
    connection = http.client.HTTPConnection("10.9.0.1", 8000)
    headers = {"Authorization": f"Bearer {code}", "X-Nickname": "fox", "X-Browser-Key": "k" * 16}
    connection.request("POST", "/api/v1/session/claim", None, headers)
    return connection.getresponse().status


def connect(room):
    commands = [f"ip link add near type veth peer name far netns {room}"]
    for enter, link, address in [("", "near", 1), (f"nsenter --net --target {room}", "far", 2)]:
        commands += [
            f"{enter} ip address add 10.9.0.{address}/24 dev {link}",
            f"{enter} ip link set {link} up",
        ]
    for command in commands:
        subprocess.run(command.split(), check=True)


def serve(program):
    with subprocess.Popen(["unshare", "--net", sys.executable, __file__], **PIPES) as room:
        room.stdout.readline()
        connect(room.pid)
        with subprocess.Popen([program, "serve", "class", "--host", "0.0.0.0", "--json"], **PIPES) as server:
            try:
                facts = json.loads(server.stdout.readline())
                print(*facts["student_urls"], room.communicate(f"wrong\n{facts['class_code']}\n")[0])
            finally:
                server.terminate()


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(sys.argv[1])
    else:
        print("ready", flush=True)
        print(claim(input()), claim(input()))
