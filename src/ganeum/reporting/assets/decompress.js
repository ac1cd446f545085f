// Decompresses and runs the gzipped Plotly that notebook output embeds. It precedes ganeum.js.
const encoded = document.getElementById("compressed-plotly").text;
const compressed = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
const decompressed = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("gzip"));
const plotlyScript = document.createElement("script");
plotlyScript.text = await new Response(decompressed).text();
document.body.append(plotlyScript);
