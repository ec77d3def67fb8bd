declare module "virtual:operator-icons" {
  const icons: Map<string, import("@tabler/icons-react").Icon>;
  export default icons;
}
