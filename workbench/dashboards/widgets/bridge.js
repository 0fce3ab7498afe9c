// The browser's half of bridge.py.

let clickedLast = null // a dashboard may be on show twice, and only one view should download

function render({ model, el }) {
  const listening = new AbortController()
  const { signal } = listening
  let pieces = []
  let wasDark = null

  function noteClick(event) {
    if (el.parentElement?.contains(event.target)) clickedLast = el
  }

  function receive({ name }, buffers) {
    if (clickedLast !== el) return
    pieces.push(...(buffers ?? []))
    if (!name) return
    const href = URL.createObjectURL(new Blob(pieces))
    Object.assign(document.createElement("a"), { href, download: name }).click()
    setTimeout(() => URL.revokeObjectURL(href), 60000)
    pieces = []
  }

  function tellTheme() {
    const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g).map(Number)
    const isDark = red + green + blue > 384 // the text is light
    if (isDark !== wasDark) model.send({ is_dark: isDark })
    wasDark = isDark
  }

  // The dashboard itself may not be in the page yet, and then it has no colours.
  const probe = document.body.appendChild(document.createElement("span"))
  probe.style.cssText = "display: none; color: var(--jp-ui-font-color1, black)"
  const themeWatcher = new MutationObserver(tellTheme)
  themeWatcher.observe(document.body, { attributes: true })
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", tellTheme, { signal })
  document.addEventListener("click", noteClick, { capture: true, signal })
  model.get("layout").on("msg:custom", receive) // see `send` in bridge.py
  tellTheme()

  return () => {
    listening.abort()
    model.get("layout").off("msg:custom", receive)
    themeWatcher.disconnect()
    probe.remove()
  }
}

export default { render }
