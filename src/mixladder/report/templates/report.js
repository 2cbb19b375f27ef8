const links = [...document.querySelectorAll("nav a")];
const target = (link) => document.getElementById(decodeURIComponent(link.hash.slice(1)));

function markPlace() {
  const atEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
  const reached = links.filter((link) => target(link).getBoundingClientRect().top < (atEnd ? innerHeight : 120));
  // The last sections cannot scroll to the top, so there the one that was asked for is marked.
  const asked = atEnd && reached.find((link) => link.hash === location.hash && target(link).getBoundingClientRect().top >= 0);
  const here = asked || reached.findLast((link) => link.offsetParent && target(link).closest("details")?.open !== false) || links[0];
  if (here.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === here ? "location" : null;
  here.closest("nav").scrollTo({ left: here.offsetLeft - 80 });
}

function reveal(element) {
  for (let fold = element?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function arrive() {
  reveal(target(location));
  target(location)?.scrollIntoView();
  markPlace();
}

addEventListener("scroll", markPlace, { passive: true });
addEventListener("hashchange", arrive);
addEventListener("click", ({ target: clicked }) => {
  if (clicked.matches("a[href^='#']")) reveal(target(clicked));
  // The page holds its own figures, so they can be saved even where it was sent alone.
  if (clicked.matches("a[download]")) clicked.href = clicked.closest("figure").querySelector("img").src;
});
arrive();
