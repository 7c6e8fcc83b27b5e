// The entrant's page works without this.
"use strict";
(() => {
  // Behind a proxy, only the browser knows the site's address.
  const address = document.getElementById("address");
  if (address) address.textContent = new URL(".", location.href);

  document.querySelector("[data-most]")?.addEventListener("change", ({ target }) => {
    const tooLarge = target.files[0]?.size > Number(target.dataset.most);
    target.setCustomValidity(tooLarge ? `This file is past the limit of ${target.dataset.limit}.` : "");
    target.reportValidity();
  });
})();
