// The bundler gives a table as its text.
declare module "*.tsv" {
  const text: string;
  export default text;
}
