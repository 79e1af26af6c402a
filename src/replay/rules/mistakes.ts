/** Names a mistake that is not one object, for a draft's `about`: the same two things give the same name. */
export class Mistakes<Detail> {
  private readonly names = new WeakMap<object, Map<Detail, object>>();

  of(subject: object, detail: Detail): object {
    const names = this.names.get(subject) ?? new Map<Detail, object>();
    const name = names.get(detail) ?? {};
    this.names.set(subject, names.set(detail, name));
    return name;
  }
}
