// The browser's half of uploader.py.

const PIECE = 4 * 1024 * 1024

function render({ model, el }) {
  const status = document.createElement("span")
  el.classList.add("gaze-uploader")
  el.append(chooser("Upload files…", false), chooser("Upload a folder…", true), status)

  function chooser(text, takesFolder) {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true })
    input.webkitdirectory = takesFolder
    input.onchange = async () => {
      const files = [...input.files]
      input.value = "" // so that the same file can be chosen again
      try {
        if (files.length) await upload(files)
        status.textContent = ""
      } catch (error) {
        status.textContent = error.message
      }
    }
    const button = Object.assign(document.createElement("button"), { textContent: text })
    button.className = "jupyter-button widget-button"
    button.onclick = () => input.click()
    return button
  }

  async function upload(files) {
    const bytes = files.reduce((sum, file) => sum + file.size, 0)
    await ask({ names: files.map((file) => file.webkitRelativePath || file.name), bytes })
    let sent = 0
    for (const [number, file] of files.entries()) {
      for (let start = 0; start < file.size; start += PIECE) {
        const piece = await file.slice(start, start + PIECE).arrayBuffer()
        await ask({ file: number }, [piece])
        sent += piece.byteLength
        status.textContent = `Uploading: ${Math.floor((100 * sent) / bytes)}%`
      }
    }
    await ask({ end: true })
  }

  function ask(message, buffers) {
    return new Promise((resolve, reject) => {
      const hear = ({ problem }) => (problem ? reject(new Error(problem)) : resolve())
      model.get("layout").once("msg:custom", hear) // see `send` in bridge.py
      model.send(message, undefined, buffers)
    })
  }
}

export default { render }
