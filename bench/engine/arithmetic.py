#!/usr/bin/env python3
"""The engine against what can be worked out by hand: the undelayed share under loss, and a narrow link's cost."""

import math

import lab

GROUPS = "x25519,X25519MLKEM768"
RTT_MS = 50
MSS, HEADERS, SYN = 1448, 52, 60


def rows_of(summary, group, **settings):
    return [row for row in summary["samples"]
            if row["group"] == group and all(float(row[key]) == value for key, value in settings.items())]


def main():
    clean = lab.run({"group": GROUPS, "rtt": f"{RTT_MS}ms", "samples": 300}, with_samples=True)
    narrow = lab.run({"group": GROUPS, "rtt": f"{RTT_MS}ms", "rate": "1Mbit", "samples": 300}, with_samples=True)
    lossy = lab.run({"group": GROUPS, "rtt": f"{RTT_MS}ms", "loss": "5%,10%", "samples": 5000, "timeout": "4s"},
                    with_samples=True)
    for group in GROUPS.split(","):
        row = rows_of(clean, group)[0]
        finished = 80  # The client's ChangeCipherSpec and Finished, which it does not wait for.
        flights = (int(row["payload_up"]) - finished, int(row["payload_down"]))
        segments = sum(math.ceil(flight / MSS) for flight in flights)
        # Each flight queues behind one bare ACK.
        wire_ms = (2 * SYN + 2 * HEADERS + sum(flights) + segments * HEADERS) * 8 / 1000
        added = (lab.percentile(map(lab.total_ms, rows_of(narrow, group)), 0.5)
                 - lab.percentile(map(lab.total_ms, rows_of(clean, group)), 0.5))
        print(f"{group}: 1 Mbit/s adds {added:.2f} ms; its bytes take {wire_ms:.2f} ms ({added / wire_ms - 1:+.1%})")
        for loss in (5, 10):
            times = [lab.total_ms(row) for row in rows_of(lossy, group, loss_up_pct=loss)]
            share = sum(time < 2.5 * RTT_MS for time in times) / len(times)
            expected = (1 - loss / 100) ** (2 + segments)
            margin = 1.96 * math.sqrt(expected * (1 - expected) / len(times))
            tail = ", ".join(f"P{p} {lab.percentile(times, p / 100):.0f}" for p in (50, 90, 95, 99))
            print(f"  {loss}% loss: {share:.1%} undelayed, expected {expected:.1%} ± {margin:.1%}; {tail} ms")


if __name__ == "__main__":
    main()
