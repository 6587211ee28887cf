"""Plays the scenario of README.md with the Python SDK."""

import json
import os
import sys

from ambient_sdk import Ambient, AmbientError, changes

URL = os.environ["AMBIENT_API_URL"]
api = Ambient(URL, os.environ.get("AMBIENT_TOKEN"))


def status(call):
    try:
        return call()
    except AmbientError as error:
        return error.reason and error.status


def play(prompt):
    session, seen = "", {"streamed": "", "tools": [], "result": ""}
    for event in api.run("sdk", "a1", prompt):
        match event["type"]:
            case "RUN_STARTED":
                session = event["threadId"]
            case "TEXT_MESSAGE_START":
                seen["result"] = ""
            case "TEXT_MESSAGE_CONTENT":
                seen["streamed"] += event["delta"]
                seen["result"] += event["delta"]
            case "TOOL_CALL_START":
                seen["tools"].append(event["toolCallName"])
    return session, seen


def scenario():
    def create():
        return api.create_project(name="sdk", labels={"team": "web"}, approval_policy="false")

    report = {"project_labels": create()["labels"]}
    report["errors"] = [status(create), status(lambda: api.get_agent("sdk", "missing")), status(Ambient(URL, "wrong").whoami)]

    for n in range(1, 6):
        api.create_agent("sdk", name=f"a{n}", labels={"tier": "gold", "trial": "yes"})
    report["agents"] = [agent["name"] for agent in api.iter_agents("sdk", size=2, order_by="name")]
    report["agent_labels"] = api.update_agent("sdk", "a1", label_changes=changes({"env": "prod"}, "trial"))["labels"]

    session, report["first_run"] = play("Count the stock.")
    again, report["second_run"] = play("Say goodbye.")
    report["same_session"], report["messages"] = session == again, []
    for message in api.follow_messages(session):
        report["messages"].append(f"{message['seq']} {message['event_type']}")
        if message["payload"] == "Goodbye.":
            break

    api.put_workspace_file(session, "notes/é #1?.bin", bytes([0, 255, 10]))
    report["file"] = list(api.get_workspace_file(session, "notes/é #1?.bin"))
    report["ready"] = next(each["status"] for each in api.get_session(session)["conditions"] if each["type"] == "Ready")
    api.stop_session(session)
    return report


print(json.dumps({session: list(api.follow_events(session)) for session in sys.argv[1:]} or scenario()))
