// The web worker that runs a student's Python with Pyodide, off the page's main thread.
// web/classroom/python_runtime.py prepends the definition of PYODIDE_URL.

const MAX_OUTPUT_LENGTH = 20_000; // characters per cell, which bounds an infinite loop's output

const RUNNER_SOURCE = `
import json, linecache, sys, traceback

namespace = {"__name__": "__main__"}  # shared by the page's cells


def run_cell(code, check, expected_json):
    """Return the traceback of code and the failure message of check. Each may be empty."""
    file_name = f"cell {sum(name.startswith('cell ') for name in linecache.cache) + 1}"
    linecache.cache[file_name] = (len(code), None, code.splitlines(keepends=True), file_name)
    try:
        exec(compile(code, file_name, "exec"), namespace)
    except BaseException as error:
        return "".join(traceback.format_exception(None, error, error.__traceback__.tb_next)), ""
    finally:
        sys.stdout.flush()
    try:
        exec(check, namespace | {"expected": json.loads(expected_json)})
    except AssertionError as error:
        return "", str(error) or "AssertionError"
    except BaseException as error:
        return "", f"{type(error).__name__}: {error}"
    return "", ""


run_cell
`;

let pyodide, runCell, outputLength;

/** Rejects if the .wasm file fails to load. Pyodide itself logs a warning and never settles. */
function detectWasmFailure() {
  const instantiateStreaming = WebAssembly.instantiateStreaming;
  return new Promise((_resolve, reject) => {
    WebAssembly.instantiateStreaming = (...parameters) => {
      const instantiation = instantiateStreaming(...parameters);
      instantiation.catch(reject);
      return instantiation;
    };
  });
}

async function initializePython(truncationNotice) {
  const { loadPyodide } = await import(`${PYODIDE_URL}pyodide.mjs`);
  pyodide = await Promise.race([detectWasmFailure(), loadPyodide({ indexURL: PYODIDE_URL })]);
  const decoder = new TextDecoder();
  function writeOutput(bytes) {
    const remainingLength = MAX_OUTPUT_LENGTH - outputLength;
    if (remainingLength > 0) {
      const text = decoder.decode(bytes, { stream: true }).slice(0, remainingLength);
      outputLength += text.length;
      const isTruncated = text.length === remainingLength;
      postMessage({ output: isTruncated ? `${text}\n${truncationNotice}\n` : text });
    }
    return bytes.length;
  }
  pyodide.setStdout({ write: writeOutput, isatty: true });
  pyodide.setStderr({ write: writeOutput, isatty: true });
  pyodide.setStdin({ error: true });
  runCell = pyodide.runPython(RUNNER_SOURCE);
}

/** A message without `code` only loads Python. */
async function handleMessage(message) {
  const { truncationNotice, code, check = "", expectedJson = "null", tableName, tableCsv } = message;
  if (!runCell) await initializePython(truncationNotice);
  if (code === undefined) return {};
  outputLength = 0;
  if (tableName) pyodide.FS.writeFile(`${tableName}.csv`, tableCsv);
  await pyodide.loadPackagesFromImports(code, { messageCallback() {} });
  const resultProxy = runCell(code, check, expectedJson);
  const [traceback, checkMessage] = resultProxy.toJs();
  resultProxy.destroy();
  return { traceback, checkMessage };
}

onmessage = ({ data }) =>
  handleMessage(data).then(postMessage, (error) => {
    postMessage({ fatalError: String(error.message ?? error) });
  });
