// The episode table of the report. drawing/report.py builds `data`.
// The document contains only the current page of rows, so the table stays responsive with thousands of episodes.

const PAGE_SIZE = 50;
const REPLAY_LABEL = data.recordCommand ? "To replay it, run the evaluate --record command above, then:" : "To replay it:";
let [pageIndex, sortKey, sortDirection] = [0, null, 1];

// A string among the children becomes a text node, and is never parsed as markup.
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const createHtml = (tag, attributes, ...children) => populateElement(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A browser may wrap text at a hyphen. These segments wrap only after a space or a slash.
const splitIntoSegments = (text) => text.split(/(?<=[\s/])/).map((part) => createHtml("span", { class: "segment" }, part));
const getEpisodeName = (index) => `episode_${String(index).padStart(5, "0")}`;

const getObjectColor = (objectIndex) => `hsl(${35 + 137 * objectIndex} 60% 60%)`;
const getFurnitureColor = (height) => `hsl(42 10% ${90 - 20 * Math.sqrt(Math.min(Math.max(height, 0), 2) / 2)}%)`;

// The coordinates of a floor plan are in centimetres, and its y axis points down.
function createRectangle([x, y, halfX, halfY, degrees], style) {
  const transform = `translate(${x} ${y}) rotate(${degrees})`;
  return createSvg("rect", { x: -halfX, y: -halfY, width: 2 * halfX, height: 2 * halfY, transform, ...style });
}

function createObjectLabel([x, y], objectIndex) {
  const style = { "font-size": 30, "text-anchor": "middle", "dominant-baseline": "central" };
  return createSvg("text", { x, y, ...style }, objectIndex + 1);
}

function createFloorPlan({ planIndex, path, failurePoints }) {
  const { halfSize: [halfX, halfY], furniture, objects } = data.plans[planIndex];
  const goalStyle = { fill: "none", "stroke-width": 4, "stroke-dasharray": "9 6" };
  const pathStyle = { fill: "none", stroke: "#2a6cc0", "stroke-width": 4, "stroke-linejoin": "round" };
  return createSvg(
    "svg",
    { viewBox: `${-halfX - 5} ${-halfY - 5} ${2 * halfX + 10} ${2 * halfY + 10}`, role: "img", "aria-label": "Floor plan" },
    createRectangle([0, 0, halfX, halfY, 0], { fill: "#f7f5f0", stroke: "#8a8f9a", "stroke-width": 6 }),
    // The furniture is sorted by height. All outlines follow all fills, so that a chair under a table is visible.
    ...furniture.map(({ box, height }) => createRectangle(box, { fill: height === null ? "none" : getFurnitureColor(height) })),
    ...furniture.map(({ box }) => createRectangle(box, { fill: "none", stroke: "#9d9a93", "stroke-width": 2 })),
    ...objects.flatMap(({ start, goal }, i) => [
      createRectangle(start, { fill: getObjectColor(i), "fill-opacity": 0.75 }),
      createRectangle(goal, { stroke: getObjectColor(i), ...goalStyle }),
    ]),
    createSvg("polyline", { points: path, ...pathStyle }),
    ...(path.length ? [createSvg("circle", { cx: path[0], cy: path[1], r: 9 })] : []),
    ...objects.flatMap(({ start, goal }, i) => [createObjectLabel(start, i), createObjectLabel(goal, i)]),
    ...failurePoints.map((point) =>
      createSvg("path", { d: `M${point}m-16 -16l32 32m0 -32l-32 32`, stroke: "#c0302a", "stroke-width": 9 }),
    ),
  );
}

function createRow(episode) {
  const { index, scene, success, status, failureStep, stages, steps, planIndex } = episode;
  const { objects } = data.plans[planIndex];
  const createNote = (text) => createHtml("div", { class: "muted" }, text ?? "");
  const createStageItem = ([text, cssClass], i) =>
    createHtml("li", {}, createHtml("span", { class: cssClass }, text), createNote(objects[i]?.instruction));
  const replayCommand = createHtml(
    "div",
    { class: "replay-command" },
    createHtml("div", { class: "muted" }, ...splitIntoSegments(REPLAY_LABEL)),
    createHtml("code", {}, ...splitIntoSegments(`${data.replayCommand} ${index}`)),
  );
  const statusLabel = createHtml("strong", { class: success ? "success" : "failure" }, status);
  const cells = [
    [createFloorPlan(episode)],
    [index],
    [...splitIntoSegments(scene), createNote(getEpisodeName(index))],
    [statusLabel, createNote(failureStep === null ? "" : `step ${failureStep}`)],
    [createHtml("ol", {}, ...stages.map(createStageItem)), replayCommand],
    [steps],
  ];
  return createHtml("tr", {}, ...cells.map((cell) => createHtml("td", {}, ...cell)));
}

const collator = new Intl.Collator("en", { numeric: true });
const compareEpisodes = (a, b) => (sortKey === "status" && a.success - b.success) || collator.compare(a[sortKey], b[sortKey]);

const normalizeText = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, " ").trim();

function buildSearchText({ index, scene, success, status, stages, planIndex }) {
  const instructions = data.plans[planIndex].objects.map(({ instruction }) => instruction ?? "");
  const synonyms = success ? "succeeded" : "failed failure";
  const fields = [`${getEpisodeName(index)}.npz`, scene, status, synonyms, ...stages.map(([text]) => text), ...instructions];
  return fields.map(normalizeText).join("\n");
}
const searchTexts = data.episodes.map(buildSearchText);

// Return the episodes that contain the query as a phrase or, if none does, those that contain each of its words.
function findEpisodes(query) {
  const paddedQuery = query.replace(/\bepisode[\s_-]*([1-9]\d*|0)\b/i, (_, index) => getEpisodeName(index));
  const filterByTerms = (terms) => data.episodes.filter((_, i) => terms.every((term) => searchTexts[i].includes(term)));
  const phraseMatches = filterByTerms([normalizeText(paddedQuery)]);
  return phraseMatches.length ? phraseMatches : filterByTerms(paddedQuery.split(/\s+/).map(normalizeText));
}

function showPage(index) {
  pageIndex = index;
  const episodes = findEpisodes($("filter").value);
  if (sortKey) episodes.sort((a, b) => sortDirection * compareEpisodes(a, b));
  const [start, end] = [pageIndex * PAGE_SIZE, Math.min((pageIndex + 1) * PAGE_SIZE, episodes.length)];
  $("rows").replaceChildren(...episodes.slice(start, end).map(createRow));
  $("page-range").textContent = end ? `${start + 1} to ${end} of ${episodes.length}` : "No episode matches";
  $("previous").disabled = pageIndex === 0;
  $("next").disabled = end === episodes.length;
}

const headings = document.querySelectorAll("th[data-key]");
for (const heading of headings) {
  heading.onclick = () => {
    [sortKey, sortDirection] = [heading.dataset.key, sortKey === heading.dataset.key ? -sortDirection : 1];
    for (const otherHeading of headings) otherHeading.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sortDirection > 0 ? "ascending" : "descending");
    showPage(0);
  };
}
for (const element of document.querySelectorAll(".segmented")) {
  element.replaceChildren(...splitIntoSegments(element.textContent));
}
$("filter").oninput = () => showPage(0);
$("previous").onclick = () => showPage(pageIndex - 1);
$("next").onclick = () => showPage(pageIndex + 1);
showPage(0);
