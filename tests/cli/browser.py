"""A headless Chromium, driven through its DevTools protocol over a pipe. Set CHROMIUM to name the program."""

import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
PATIENCE_S = 60


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        its_input, self.commands = os.pipe()
        self.answers, its_output = os.pipe()

        def place_pipes():
            for number, pipe in enumerate([fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (its_input, its_output)], 3):
                os.dup2(pipe, number)

        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--remote-debugging-pipe", f"--user-data-dir={self.profile.name}"]
        self.process = subprocess.Popen([CHROMIUM, *flags, *(["--no-sandbox"] if os.geteuid() == 0 else [])],
                                        preexec_fn=place_pipes, close_fds=False, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.unread, self.events, self.sent, self.session = b"", [], 0, None
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        os.close(self.commands)  # Chromium quits when its pipe closes.
        self.process.wait(PATIENCE_S)
        os.close(self.answers)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = select.select([self.answers], [], [], PATIENCE_S)[0] and os.read(self.answers, 1 << 20)
            if not more:
                raise RuntimeError("Chromium does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def wait_for(self, wanted):
        return next(filter(wanted, self.events), None) or next(filter(wanted, iter(self.receive, None)))

    def call(self, method, **params):
        self.sent += 1
        session = {"sessionId": self.session} if self.session and not method.startswith("Browser.") else {}
        os.write(self.commands, json.dumps({"id": self.sent, "method": method, "params": params, **session}).encode() + b"\0")
        answer = self.wait_for(lambda message: message.get("id") == self.sent)
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True, userGesture=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["exceptionDetails"])
        return answer["result"].get("value")

    def open_report(self, path, width=1200, theme="light", fragment=""):
        """Returns the milliseconds that it took to load and to draw. `theme` is light, dark or auto-dark."""
        self.call("Page.navigate", url="about:blank")
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark" if theme == "dark" else "light"}])
        self.call("Emulation.setAutoDarkModeOverride", enabled=theme == "auto-dark")
        self.call("Emulation.setTouchEmulationEnabled", enabled=width < 600)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=width < 600)
        return self.load_page("Page.navigate", url=path.resolve().as_uri() + fragment)

    def load_page(self, method, **params):
        """Calls Page.navigate or Page.reload, and waits until the figures are drawn."""
        self.evaluate("new Promise(requestAnimationFrame)")
        self.events.clear()
        self.call(method, **params)
        self.wait_for(lambda message: message.get("method") == "Page.loadEventFired")
        if self.problems():
            raise RuntimeError(self.problems())
        if not self.evaluate("document.scripts.length"):  # A page without figures has no script.
            return 0
        return int(self.evaluate("""new Promise(function poll(done) {
            document.body.dataset.drawnMs ? done(document.body.dataset.drawnMs) : setTimeout(poll, 20, done); })"""))

    def wait_for_frames(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def scroll_to_center(self, element):
        """Scrolls to the element that the expression gives, and returns the coordinates of its centre."""
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        self.wait_for_frames()
        return self.evaluate(f"(({{x, y, width, height}}) => ({{x: x + width / 2, y: y + height / 2}}))({element}.getBoundingClientRect())")

    def send_mouse_events(self, point, *types):
        for event_type in types:
            button = {} if event_type == "mouseMoved" else {"button": "left", "clickCount": 1}
            self.call("Input.dispatchMouseEvent", type=event_type, **point, **button)
        self.wait_for_frames()

    def send_touch(self, *points):
        """A tap with one point, and a swipe with several."""
        for index, point in enumerate(points):
            self.call("Input.dispatchTouchEvent", type="touchMove" if index else "touchStart", touchPoints=[point])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.wait_for_frames()

    def measure_luminance(self, element):
        """Returns the least, the median and the greatest grey level (0 to 255) that is painted in the element's box."""
        self.scroll_to_center(element)
        clip = self.evaluate(f"(({{x, y, width, height}}) => ({{x: x + scrollX, y: y + scrollY, width, height, scale: 1}}))({element}.getBoundingClientRect())")
        png = self.call("Page.captureScreenshot", clip=clip)["data"]
        return self.evaluate(f"""(async () => {{
            const image = await createImageBitmap(new Blob([Uint8Array.from(atob("{png}"), (byte) => byte.charCodeAt())]));
            const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
            canvas.drawImage(image, 0, 0);
            const levels = canvas.getImageData(0, 0, image.width, image.height).data.filter((_, index) => index % 4 === 1).sort();
            return [levels[0], levels[levels.length >> 1], levels.at(-1)]; }})()""")

    def download(self, button, folder):
        """Clicks the button that the expression gives, and returns the text of the file that it saves."""
        self.call("Browser.setDownloadBehavior", behavior="allowAndName", downloadPath=str(folder), eventsEnabled=True)
        self.events[:] = [message for message in self.events if message.get("method") != "Browser.downloadProgress"
                          or message["params"]["state"] != "completed"]
        self.evaluate(f"{button}.click()")
        done = self.wait_for(lambda message: message.get("method") == "Browser.downloadProgress"
                             and message["params"]["state"] == "completed")
        return (folder / done["params"]["guid"]).read_text(encoding="utf-8")

    def seen(self, *methods):
        return [message["params"] for message in self.events if message.get("method") in methods]

    def problems(self):
        """Whatever the page has written to the console, warnings too."""
        return self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    def requests(self):
        return [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
