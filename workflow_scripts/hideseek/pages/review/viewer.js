// Zooms and pans the picture in frame.html, by mouse, touch and keys, and runs the tools that
// move and draw a box. An offset is in screen pixels from the frame's middle. Points and boxes
// are in the picture's pixels.
//
// A tool has a `hint`, and `tap(point)` for a tap. A drag from a point that it `grabs` shows
// `boxFor(from, to)`, and hands the last such box to `drop`. Any other drag pans.

class Viewer {
  static STEP = 1.6; // The zoom of one key or button.
  static MAX_SCALE = 6; // Screen pixels for one of the picture's.
  static TAP_SLACK = 8; // A pointer that moves further is dragging.
  static MIN_SIDE = 4; // Of a drawn box, in screen pixels.
  static DOUBLE_TAP_MS = 500;

  idleTool = null; // What a mouse may drag in the whole picture, where there is nothing to pan.
  #frame = $("scene");
  #pointers = new Map(); // Offsets by pointer id.
  #gesture = null; // While one pointer alone is down.
  #lastTap = null;
  #tool = null;
  #picture = null;
  #zoom = 1; // At 1, the whole picture just fits.
  #centre = { x: 0, y: 0 };

  // `checkpoint` returns a function that takes back whatever is recorded after the call.
  constructor(checkpoint) {
    this.checkpoint = checkpoint;
    const frame = this.#frame;
    frame.onpointerdown = (event) => this.#press(event);
    frame.onpointermove = (event) => this.#move(event);
    frame.onpointerup = frame.onpointercancel = (event) => this.#release(event);
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    $("zoom-in").onclick = this.shortcuts["+"];
    $("zoom-out").onclick = this.shortcuts["-"];
    $("fit").onclick = this.shortcuts["0"];
    $("cancel").onclick = this.shortcuts.Escape;
    new ResizeObserver(() => this.#picture && this.#draw()).observe(frame);
  }

  shortcuts = {
    "+": () => this.#zoomBy(Viewer.STEP),
    "=": () => this.#zoomBy(Viewer.STEP),
    "-": () => this.#zoomBy(1 / Viewer.STEP),
    0: () => this.#zoomBy(1 / this.#zoom),
    "Shift+ArrowLeft": () => this.#nudge(-1, 0),
    "Shift+ArrowRight": () => this.#nudge(1, 0),
    "Shift+ArrowUp": () => this.#nudge(0, -1),
    "Shift+ArrowDown": () => this.#nudge(0, 1),
    Escape: () => this.use(null),
  };

  get hasTool() {
    return this.#tool !== null;
  }

  get isZoomed() {
    return this.#zoom > 1;
  }

  // Shows the whole of a picture, from a small `preview` until the zoom needs its `detail`.
  show({ width, height, preview, detail }) {
    this.#picture = { width, height, detail: detail === preview ? null : detail };
    $("missing").hidden = true;
    // A new element, so that the last picture is never seen under this one's marks.
    const image = this.#layer("picture", preview, "The scene");
    image.onload = () => this.#draw();
    $("layers").replaceChildren(image);
    this.#zoom = 1;
    this.#draw();
  }

  // Fills the frame with a box and its surroundings.
  zoomTo(box) {
    const side = Math.min(this.#frame.clientWidth, this.#frame.clientHeight);
    this.#zoom = side / (3 * Math.max(box[2] - box[0], box[3] - box[1])) / this.#fittingScale;
    this.#centre = centreOf(box);
    this.#draw();
  }

  // --- Tools ---

  // Starts a tool, or ends the current one if `tool` is null. Its `button` stays down meanwhile.
  use(tool) {
    this.#tool?.button.setAttribute("aria-pressed", false);
    this.#tool = tool;
    this.#lastTap = this.#gesture = null;
    tool?.button.setAttribute("aria-pressed", true);
    $("pick-what").textContent = tool?.hint ?? "";
    document.body.classList.toggle("has-tool", this.hasTool);
    this.#drawDraft();
    if (tool) $("viewer").scrollIntoView({ block: "nearest" });
  }

  toggle(tool) {
    this.use(this.#tool?.button === tool.button ? null : tool);
  }

  // Returns a tool that gives `onCentre` a new centre for `box`.
  moveTool(button, box, onCentre) {
    const [left, top, right, bottom] = box;
    return {
      button,
      hint: "Click or tap the figure's centre, or drag the box.",
      tap: onCentre,
      grabs: ({ x, y }) => left <= x && x <= right && top <= y && y <= bottom,
      boxFor: (from, to) => shifted(box, from, to),
      drop: (moved) => onCentre(this.#nearestPixel(centreOf(moved))),
    };
  }

  // Returns a tool that gives `onBox` a box around `what`, from a drag or two corners.
  drawTool(button, what, onBox) {
    const drop = (box) => {
      const side = Math.min(box[2] - box[0], box[3] - box[1]);
      if (side * this.#scale >= Viewer.MIN_SIDE) onBox(box);
    };
    const secondCorner = (corner) => ({
      button,
      corner,
      hint: "Now the opposite corner.",
      tap: (point) => drop(boxBetween(corner, point)),
      grabs: () => false,
    });
    return {
      button,
      hint: `Drag a box around ${what}, or tap two opposite corners.`,
      tap: (corner) => this.use(secondCorner(corner)),
      grabs: () => true,
      boxFor: (from, to) => boxBetween(this.#nearestPixel(from), this.#nearestPixel(to)),
      drop,
    };
  }

  // Gives the tool the spot at `offset`, if that is in the picture.
  tapAt(offset = { x: 0, y: 0 }) {
    const [point, { width, height }] = [this.#pointAt(offset), this.#picture];
    const isInside = 0 <= point.x && point.x <= width && 0 <= point.y && point.y <= height;
    if (isInside) this.#tool?.tap(this.#nearestPixel(point));
  }

  // Shows the box that is being dragged, or else the edges that meet in a first corner.
  #drawDraft(box) {
    const [corner, size] = [this.#tool?.corner, this.#picture];
    const edges = corner ? `M0,${corner.y} H${size.width} M${corner.x},0 V${size.height}` : "";
    $("draft").setAttribute("d", box ? pathAround(box) : edges);
  }

  // --- The view ---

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

  #pointAt({ x, y }) {
    return { x: this.#centre.x + x / this.#scale, y: this.#centre.y + y / this.#scale };
  }

  #nearestPixel({ x, y }) {
    const { width, height } = this.#picture;
    return { x: clamp(Math.round(x), 0, width - 1), y: clamp(Math.round(y), 0, height - 1) };
  }

  // The spot at the offset `about` stays in place.
  #zoomBy(factor, about = { x: 0, y: 0 }) {
    const before = this.#scale;
    this.#zoom = this.#allowed(this.#zoom * factor);
    const growth = this.#scale / before - 1;
    this.#pan(about.x * growth, about.y * growth);
  }

  #pan(x, y) {
    this.#centre = this.#pointAt({ x, y });
    this.#draw();
  }

  #nudge(across, down) {
    const stride = this.#frame.clientHeight / (this.hasTool ? 30 : 5);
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
    if (detail && this.isZoomed && isBlurred && !$("detail")) {
      $("layers").append(Object.assign(this.#layer("detail", detail, ""), { decoding: "async" }));
    }
  }

  #layer(id, src, alt) {
    const onerror = ({ target }) => target.isConnected && ($("missing").hidden = false);
    return element("img", { id, src, alt, onerror, draggable: false });
  }

  // --- Pointers ---

  #offset({ clientX, clientY }) {
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    return { x: clientX - left - width / 2, y: clientY - top - height / 2 };
  }

  #wheel(event) {
    event.preventDefault();
    // A wheel counts in pixels or in lines, and a touchpad's pinch comes as small steps with Ctrl.
    const isFine = event.ctrlKey || event.deltaMode !== WheelEvent.DOM_DELTA_PIXEL;
    const steps = clamp(-event.deltaY / (isFine ? 30 : 150), -2, 2);
    this.#zoomBy(Viewer.STEP ** steps, this.#offset(event));
  }

  // Returns the tool that a drag from here would use, if any.
  #toolUnder(event) {
    const tool = this.#tool ?? (event.pointerType === "mouse" && !this.isZoomed && this.idleTool);
    return tool && tool.grabs(this.#pointAt(this.#offset(event))) ? tool : null;
  }

  #press(event) {
    if (event.button !== 0) return;
    const start = this.#offset(event);
    this.#frame.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, start);
    const gesture = { start, point: this.#pointAt(start), tool: this.#toolUnder(event) };
    this.#gesture = this.#pointers.size === 1 ? gesture : null;
    this.#drawDraft();
  }

  #move(event) {
    const [from, to] = [this.#pointers.get(event.pointerId), this.#offset(event)];
    if (!from) return this.#frame.classList.toggle("can-move", !!this.#toolUnder(event));
    const gesture = this.#gesture;
    if (gesture) gesture.isDrag ||= distance(gesture.start, to) >= Viewer.TAP_SLACK;
    if (gesture && !gesture.isDrag) return;
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== to);
    if (other) this.#zoomBy(distance(to, other) / distance(from, other) || 1, other);
    else if (gesture?.tool) this.#drawDraft(gesture.tool.boxFor(gesture.point, this.#pointAt(to)));
    else this.#pan(from.x - to.x, from.y - to.y);
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId)) return;
    const [gesture, lastTap] = [this.#gesture, this.#lastTap];
    this.#gesture = this.#lastTap = null;
    this.#drawDraft();
    if (!gesture || event.type === "pointercancel") return;
    const { start, point, tool, isDrag } = gesture;
    if (isDrag) {
      tool?.drop(tool.boxFor(point, this.#pointAt(this.#offset(event))));
    } else if (lastTap && isDoubleTap(lastTap.event, event, Viewer.DOUBLE_TAP_MS)) {
      // The first tap acted at once, so that a single tap has no delay.
      lastTap.takeBack?.();
      this.use(lastTap.tool);
      this.#zoomBy(Viewer.STEP ** 2, start);
    } else {
      const tap = { event, tool: this.#tool, takeBack: this.hasTool ? this.checkpoint() : null };
      this.tapAt(start);
      this.#lastTap = tap;
    }
  }
}
