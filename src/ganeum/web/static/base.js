// Behaviour shared by every page.

// The controls update the URL after rendering, and switching the language must keep their values.
document.querySelector("#language")?.addEventListener("click", ({ currentTarget: link }) => {
  const url = new URL(location.href);
  url.searchParams.set("lang", link.hreflang);
  link.href = url;
});

// A control that reloaded the page keeps the keyboard focus.
document.getElementById(sessionStorage.getItem("focusedId"))?.focus();
sessionStorage.removeItem("focusedId");
