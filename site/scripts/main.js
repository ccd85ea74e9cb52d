/** Starts the page. The other scripts only define things, so their order does not matter. */
(() => {
  const page = RunPage.slug ? RunPage : Overview;
  const show = async () => {
    if (!Library.catalog) return;
    await page.show();
    Freshness.show();
    await Moment.show();
  };
  Theme.start();
  page.start();
  Gallery.start();
  Moment.start();
  View.onChange(show);
  // Scripts in flight hold up the load event, and a polling page nearly always has one.
  addEventListener("load", () => {
    Freshness.start();
    Library.follow(page.isWatched, show);
  });
})();
