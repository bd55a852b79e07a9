<%page expression_filter="h"/>\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>NVPTX audit of ${report.audit.toolchain}</title>
<style>
  :root { color-scheme: light dark; --line: #8884; --soft: #8881; }
  body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem auto; padding: 0 1rem; max-width: 78rem; }
  h1 { font-size: 1.5rem; margin-bottom: .2rem; }
  h2 { font-size: 1.15rem; margin-top: 2rem; }
  h3 { font-size: 1rem; margin: 1.4rem 0 .3rem; }
  h3 span, summary span, caption { font-weight: normal; opacity: .75; }
  .scroll { overflow-x: auto; }
  table { border-spacing: 2px; font-size: 13px; }
  caption { text-align: left; padding: .5rem 0; }
  thead th { writing-mode: vertical-rl; rotate: 180deg; text-align: left; font-weight: normal; }
  tbody th { text-align: right; padding-right: .5rem; white-space: nowrap; }
  tbody td { background: var(--soft); min-width: 1.8rem; height: 1.7rem; padding: 0; text-align: center; }
  td a { display: block; line-height: 1.7rem; color: #000; text-decoration: none; }
  mark { color: #000; padding: .1rem .4rem; border-radius: .2rem; font-size: 13px; font-weight: normal; }
  .WRONG_CODE { background: #f2766b; }
  .NO_CODE { background: #f9b66e; }
  .SLOW_CODE { background: #f6e58d; }
  .REFUSAL { background: #b9d8f2; }
  .OTHER_TYPE { background: #d7c9f0; }
  .DEAD { background: #d9d9d9; }
  .HARMLESS { background: #cfe8cf; }
  td a:hover, td a:focus, td a.chosen { outline: 2px solid CanvasText; }
  details { border-top: 1px solid var(--line); padding: .25rem 0; }
  summary { cursor: pointer; }
  dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem; margin: .5rem 1.1rem; }
  dt { opacity: .75; }
  dd { margin: 0; }
  pre { background: var(--soft); margin: .5rem 1.1rem; padding: .6rem; white-space: pre-wrap; overflow-wrap: anywhere; }
</style>
</head>
<body>
<h1>NVPTX audit of ${report.audit.toolchain}</h1>
<p>${report.verdict.closing_line}.</p>
<p>
% for severity, counts in report.by_severity().items():
<mark class="${severity.name}">${counts.total()} ${severity}</mark>
% endfor
</p>
% for how in report.audit.broken:
<p><strong>A tool broke:</strong> ${how}</p>
% endfor

<div class="scroll"><table>
<caption>${report.audit.subjects.capitalize()} with a finding, by family and SM, in the colour of the worst. Choose a cell to see them.</caption>
<thead><tr><td></td>
% for sm in sms:
<th scope="col">${sm}</th>
% endfor
</tr></thead>
<tbody>
% for family in families:
<tr><th scope="row">${family}</th>
% for sm in sms:
<% cell = cells.get((family, sm)) %>\
% if cell:
<td><a href="#${family | u}/${sm}" class="${next(iter(cell.values())).name}" title="${family} on ${sm}">${len(cell)}</a></td>
% else:
<td></td>
% endif
% endfor
</tr>
% endfor
</tbody>
</table></div>

<h2><span id="scope">All findings</span> <a id="all" href="#" hidden>(show all)</a></h2>
% for (kind, cause, severity), findings in groups.items():
<section>
<h3><mark class="${severity.name}">${severity}</mark> ${kind.heading} <span>${cause}${" (known defects of a kind that the baseline does not cover)" * (kind in uncovered)}</span></h3>
% for finding in findings:
<details data-family="${finding.family}" data-sms="${' '.join(map(str, finding.where.sms))}">
<summary><code>${finding.builtin}</code> <span>on ${finding.targets}</span></summary>
<dl>
% if finding.calls:
<dt>Calls</dt><dd><code>${"; ".join(finding.calls)}</code></dd>
% endif
<dt>Expected</dt><dd>${finding.expected}</dd>
% if finding.standing:
<dt>Upstream</dt><dd>${finding.standing}</dd>
% endif
% if finding.corrected_gate:
<dt>Right gate</dt><dd>${report.corrected(finding)}</dd>
% endif
</dl>
<pre>${finding.reproducer}</pre>
</details>
% endfor
</section>
% endfor
% if report.gone:

<h2>In the baseline, and gone</h2>
<ul>
% for entry in report.gone:
<li><code>${entry.builtin}</code>: ${entry.kind} on ${entry.targets}</li>
% endfor
</ul>
% endif
% if report.not_judged():

<h2>Not judged</h2>
<ul>
% for line in report.not_judged():
<li>${line}</li>
% endfor
</ul>
% endif

<script>
  function showChosenCell() {
    const [family, sm] = location.hash.slice(1).split("/").map(p => decodeURIComponent(p.replaceAll("+", " ")));
    for (const item of document.querySelectorAll("details")) {
      const chosen = item.dataset.family === family && item.dataset.sms.split(" ").includes(sm);
      item.hidden = Boolean(sm) && !chosen;
    }
    for (const section of document.querySelectorAll("section")) {
      const shown = section.querySelectorAll("details:not([hidden])");
      section.hidden = !shown.length;
      shown.forEach((item, index) => item.open = Boolean(sm) && index === 0);
    }
    for (const cell of document.querySelectorAll("td a"))
      cell.classList.toggle("chosen", cell.hash === location.hash);
    document.getElementById("scope").textContent = sm ? family + " on " + sm : "All findings";
    document.getElementById("all").hidden = !sm;
  }
  addEventListener("hashchange", showChosenCell);
  showChosenCell();
</script>
</body>
</html>
