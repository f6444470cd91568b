// A plain page that also has the scorer's button.

import "./document.js";
import "../review/job.js";
