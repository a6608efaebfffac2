// Each module wires up its own part of the page when it is imported.

import "./commands.js";
import "./gestures.js";
import "./inspector.js";
import "./keys.js";
import "./masthead.js";
import "./plan.js";
import "./plot.js";
import "./reference.js";
import "./result.js";
import "./ruler.js";
import "./settings.js";
import "./status.js";
import { chooseModel } from "./models.js";
import { restore } from "./saving.js";
import { state } from "./store.js";

await restore();
document.body.inert = false;
if (state.model) chooseModel(state.model.name); // the server may have restarted since
