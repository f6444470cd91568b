// A classic script, so that the theme is set before the first paint.
document.documentElement.dataset.theme =
  localStorage.getItem("lofar-curator:theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
