// Each module wires up its own part of the page when it is imported.

import "./clock.js";
import "./commands.js";
import "./gestures.js";
import "./history.js";
import "./inspector.js";
import "./keys.js";
import "./masthead.js";
import "./plan.js";
import "./plot.js";
import "./reference.js";
import "./remix.js";
import "./result.js";
import "./ruler.js";
import "./settings.js";
import "./status.js";
import "./tabs.js";
import { chooseModel } from "./models.js";
import { forgetOld } from "./recordings.js";
import { restore } from "./saving.js";
import { state } from "./store.js";

await restore();
document.body.inert = false;
forgetOld().catch(() => {}); // storage is blocked, which attaching a file reports
if (state.model) chooseModel(state.model.name); // the server may have restarted since
