// The filters of the list of games. A static report has no server, so there they hide rows.
"use strict";
(() => {
  const form = document.getElementById("filters");
  const { bot, opponent, result, forfeit } = form.elements;

  function offerWhatApplies() {
    const nobody = !bot.value && !opponent.value;
    result.disabled = forfeit.querySelector("[value=own]").disabled = nobody;
    if (nobody) result.value = "";
    if (nobody && forfeit.value === "own") forfeit.value = "any";
  }

  function matches(row) {
    const seats = [...row.querySelectorAll("[data-bot]")].map((seat) => seat.dataset);
    const names = [bot.value, opponent.value].filter(Boolean);
    const wanted = names.map((name) => seats.find((seat) => seat.bot === name));
    if (wanted.includes(undefined) || (result.value && wanted[0].result !== result.value)) return false;
    if (forfeit.value === "own") return "forfeit" in wanted[0];
    return !forfeit.value || seats.some((seat) => "forfeit" in seat) === (forfeit.value === "any");
  }

  function filterHere() {
    const rows = [...document.querySelectorAll("#games tbody tr")];
    for (const row of rows) row.hidden = !matches(row);
    const count = rows.filter((row) => !row.hidden).length;
    document.getElementById("total").textContent = `${count.toLocaleString("en")} game${count === 1 ? "" : "s"}`;
    document.getElementById("nothing").hidden = count > 0;
  }

  form.addEventListener("change", offerWhatApplies);
  if ("here" in form.dataset) {
    const query = new URLSearchParams(location.search);
    for (const field of [bot, opponent, result, forfeit]) field.value = query.get(field.name) ?? "";
    offerWhatApplies();
    filterHere();
    form.addEventListener("change", filterHere);
  } else {
    offerWhatApplies();
  }
})();
