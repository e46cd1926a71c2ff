// Brings an element's contents in line with new HTML, touching only what differs.
// Backdrops then stay decoded, the focus stays put, and the browser has less to lay out.

export function patchHtml(element, html) {
  const wanted = document.createElement("template");
  wanted.innerHTML = html;
  patchChildren(element, wanted.content);
}

function patchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  const fresh = [...wanted.childNodes];
  fresh.forEach((node, index) => (present[index] ? patch(present[index], node) : parent.append(node)));
  for (const spare of present.slice(fresh.length)) spare.remove();
}

function patch(node, wanted) {
  if (node.nodeName !== wanted.nodeName) {
    node.replaceWith(wanted);
  } else if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
  } else if (node.nodeName !== "IMG" || node.getAttribute("src") !== wanted.getAttribute("src")) {
    for (const name of node.getAttributeNames()) {
      if (!wanted.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of wanted.attributes) {
      if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    patchChildren(node, wanted);
  }
}
