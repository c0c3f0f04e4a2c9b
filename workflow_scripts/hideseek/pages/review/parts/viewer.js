// Zooms and pans the picture in frame.html, by mouse, touch and keys. Looking changes nothing:
// a point is reported only after `pick` has asked for one.

class Viewer {
  static STEP = 1.6; // The zoom of one key or button.
  static MAX_SCALE = 6; // Screen pixels for one of the picture's.
  static TAP_SLACK = 8; // A pointer that strays further is dragging.

  #frame = $("scene");
  #pointers = new Map();
  #tapStart = null;
  #request = null; // What `pick` was given, until a point is picked.
  #picture = null;
  #zoom = 1; // At 1, the whole picture just fits.
  #centre = { x: 0, y: 0 }; // In the picture's pixels.

  constructor() {
    const frame = this.#frame;
    frame.onpointerdown = (event) => this.#press(event);
    frame.onpointermove = (event) => this.#drag(event);
    frame.onpointerup = frame.onpointercancel = (event) => this.#release(event);
    frame.ondblclick = (event) => this.zoomBy(Viewer.STEP ** 2, this.#offset(event));
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    $("zoom-in").onclick = this.shortcuts["+"];
    $("zoom-out").onclick = this.shortcuts["-"];
    $("fit").onclick = this.shortcuts["0"];
    $("cancel").onclick = this.shortcuts.Escape;
    new ResizeObserver(() => this.#picture && this.#draw()).observe(frame);
  }

  shortcuts = {
    "+": () => this.zoomBy(Viewer.STEP),
    "=": () => this.zoomBy(Viewer.STEP),
    "-": () => this.zoomBy(1 / Viewer.STEP),
    0: () => this.zoomBy(1 / this.#zoom),
    "Shift+ArrowLeft": () => this.#nudge(-1, 0),
    "Shift+ArrowRight": () => this.#nudge(1, 0),
    "Shift+ArrowUp": () => this.#nudge(0, -1),
    "Shift+ArrowDown": () => this.#nudge(0, 1),
    Escape: () => this.stopPicking(),
  };

  get isPicking() {
    return this.#request !== null;
  }

  get isZoomed() {
    return this.#zoom > 1;
  }

  // Shows the whole of a picture, from a small `preview` until the zoom calls for its `detail`.
  show({ width, height, preview, detail }) {
    this.#picture = { width, height, detail: detail === preview ? null : detail };
    // A new element, so that the last picture is never seen under this one's marks.
    const onload = () => this.#draw();
    const image = { id: "picture", src: preview, alt: "The scene", draggable: false, onload };
    $("layers").replaceChildren(element("img", image));
    this.#zoom = 1;
    this.stopPicking();
    this.#draw();
  }

  // Fills the frame with a box and its surroundings.
  zoomTo([left, top, right, bottom]) {
    const side = Math.min(this.#frame.clientWidth, this.#frame.clientHeight);
    this.#zoom = side / (3 * Math.max(right - left, bottom - top)) / this.#fittingScale;
    this.#centre = { x: (left + right) / 2, y: (top + bottom) / 2 };
    this.#draw();
  }

  // Keeps still the spot at `about`, in screen pixels from the frame's middle.
  zoomBy(factor, about = { x: 0, y: 0 }) {
    const before = this.#scale;
    this.#zoom = this.#allowed(this.#zoom * factor);
    const growth = this.#scale / before - 1;
    this.#pan(about.x * growth, about.y * growth);
  }

  // Shows the `hint`, and hands the next click or tap to `onPick`, as {x, y} in the picture.
  // The `button` that asked stays down meanwhile, and asking with it again calls that off.
  pick(button, hint, onPick) {
    const isRepeat = this.#request?.button === button;
    this.stopPicking();
    if (isRepeat) return;
    this.#request = { button, onPick };
    $("pick-what").textContent = hint;
    $("viewer").classList.add("is-picking");
    button.setAttribute("aria-pressed", true);
  }

  stopPicking() {
    this.#request?.button.setAttribute("aria-pressed", false);
    this.#request = null;
    $("viewer").classList.remove("is-picking");
  }

  // Picks the spot at `offset` from the frame's middle, if it is in the picture.
  pickAt(offset = { x: 0, y: 0 }) {
    const { width, height } = this.#picture;
    const [x, y] = ["x", "y"].map((axis) => this.#centre[axis] + offset[axis] / this.#scale);
    if (!this.isPicking || x < 0 || y < 0 || x > width || y > height) return;
    const { onPick } = this.#request;
    this.stopPicking();
    onPick({ x: Math.min(width - 1, Math.round(x)), y: Math.min(height - 1, Math.round(y)) });
  }

  get #fittingScale() {
    const { clientWidth, clientHeight } = this.#frame;
    return Math.min(clientWidth / this.#picture.width, clientHeight / this.#picture.height);
  }

  get #scale() {
    return this.#zoom * this.#fittingScale;
  }

  #allowed(zoom) {
    return clamp(zoom, 1, Math.max(2, Viewer.MAX_SCALE / this.#fittingScale));
  }

  #pan(across, down) {
    this.#centre.x += across / this.#scale;
    this.#centre.y += down / this.#scale;
    this.#draw();
  }

  #nudge(across, down) {
    const stride = this.#frame.clientHeight / (this.isPicking ? 30 : 5);
    this.#pan(across * stride, down * stride);
  }

  #draw() {
    const { width, height, detail } = this.#picture;
    this.#zoom = this.#allowed(this.#zoom);
    // From twice the size on, any point can be brought to the middle.
    const reach = Math.min(1, this.#zoom - 1);
    const x = clamp(this.#centre.x, ((1 - reach) * width) / 2, ((1 + reach) * width) / 2);
    const y = clamp(this.#centre.y, ((1 - reach) * height) / 2, ((1 + reach) * height) / 2);
    this.#centre = { x, y };

    const scale = this.#scale;
    const [across, down] = [this.#frame.clientWidth / scale, this.#frame.clientHeight / scale];
    const [left, top] = [x - across / 2, y - down / 2];
    $("marks").setAttribute("viewBox", `${left} ${top} ${across} ${down}`);
    const transform = `scale(${scale}) translate(${-left}px, ${-top}px)`;
    Object.assign($("layers").style, { width: `${width}px`, height: `${height}px`, transform });

    const isBlurred = scale * width * devicePixelRatio > $("picture").naturalWidth;
    if (detail && this.#zoom > 1 && isBlurred && !$("detail")) {
      const image = { id: "detail", src: detail, alt: "", draggable: false, decoding: "async" };
      $("layers").append(element("img", image));
    }
  }

  #offset({ clientX, clientY }) {
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    return { x: clientX - left - width / 2, y: clientY - top - height / 2 };
  }

  #wheel(event) {
    event.preventDefault();
    // A wheel counts in pixels or in lines, and a touchpad's pinch comes as small steps with Ctrl.
    const isFine = event.ctrlKey || event.deltaMode !== WheelEvent.DOM_DELTA_PIXEL;
    const steps = clamp(-event.deltaY / (isFine ? 30 : 150), -2, 2);
    this.zoomBy(Viewer.STEP ** steps, this.#offset(event));
  }

  #press(event) {
    if (event.button !== 0 || event.target !== this.#frame) return;
    this.#frame.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#offset(event));
    this.#tapStart = this.#pointers.size === 1 ? this.#offset(event) : null;
  }

  #drag(event) {
    const [from, to] = [this.#pointers.get(event.pointerId), this.#offset(event)];
    if (!from) return;
    const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
    if (this.#tapStart && distance(this.#tapStart, to) < Viewer.TAP_SLACK) return;
    this.#tapStart = null;
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== to);
    if (other) this.zoomBy(distance(to, other) / distance(from, other) || 1, other);
    else this.#pan(from.x - to.x, from.y - to.y);
  }

  #release(event) {
    const isTap = this.#pointers.delete(event.pointerId) && this.#tapStart;
    if (isTap && event.type === "pointerup") this.pickAt(this.#tapStart);
  }
}
